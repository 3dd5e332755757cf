// Prints [seconds in dominators and mem2reg, phis added] for a file of LLVM IR.
// It calls LLVM in the fastest way: no pass manager, no value names, and one tree used again.
#include <chrono>
#include <cstdio>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

static long count_phis(Module &module) {
    long phis = 0;
    for (Function &function : module)
        for (Instruction &instruction : instructions(function)) phis += isa<PHINode>(instruction);
    return phis;
}

int main(int argc, char **argv) {
    LLVMContext context;
    SMDiagnostic error;
    auto module = argc == 2 ? parseIRFile(argv[1], error, context) : nullptr;
    if (!module) {
        error.print("usage: time-mem2reg FILE.ll", errs());
        return 1;
    }
    context.setDiscardValueNames(true);
    long before = count_phis(*module);

    DominatorTree tree;
    std::vector<AllocaInst *> variables;
    auto start = std::chrono::steady_clock::now();
    for (Function &function : *module) {
        if (function.isDeclaration()) continue;
        variables.clear();
        for (Instruction &instruction : function.getEntryBlock())
            if (auto *variable = dyn_cast<AllocaInst>(&instruction))
                if (isAllocaPromotable(variable)) variables.push_back(variable);
        if (variables.empty()) continue;
        tree.recalculate(function);
        PromoteMemToReg(variables, tree);
    }
    std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    printf("[%.9f, %ld]\n", taken.count(), count_phis(*module) - before);
}
