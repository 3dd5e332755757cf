// Prints [seconds in dominators and mem2reg, seconds of pass-manager overhead, phis added] for a file
// of LLVM IR. `opt -time-passes` would charge LLVM for several system calls a function.
// The few functions of LLVM's C API are declared here, so that its headers need not be installed.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void *LLVMContextCreate(void);
void LLVMContextSetDiscardValueNames(void *context, int discard);
int LLVMCreateMemoryBufferWithContentsOfFile(const char *path, void **buffer, char **message);
int LLVMParseIRInContext(void *context, void *buffer, void **module, char **message);
void *LLVMCreatePassBuilderOptions(void);
void *LLVMRunPasses(void *module, const char *passes, void *machine, void *options);
char *LLVMGetErrorMessage(void *error);
void *LLVMGetFirstFunction(void *module), *LLVMGetNextFunction(void *function);
void *LLVMGetFirstBasicBlock(void *function), *LLVMGetNextBasicBlock(void *block);
void *LLVMGetFirstInstruction(void *block), *LLVMGetNextInstruction(void *instruction);
void *LLVMIsAPHINode(void *value);

static void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static double seconds_in(void *module, const char *passes) {
    void *options = LLVMCreatePassBuilderOptions();
    double start = now();
    void *error = LLVMRunPasses(module, passes, NULL, options);
    if (error) fail(LLVMGetErrorMessage(error));
    return now() - start;
}

static long count_phis(void *module) {
    long phis = 0;
    for (void *f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
        for (void *b = LLVMGetFirstBasicBlock(f); b; b = LLVMGetNextBasicBlock(b))
            for (void *i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
                phis += LLVMIsAPHINode(i) != NULL;
    return phis;
}

int main(int argc, char **argv) {
    if (argc != 2) fail("usage: time-mem2reg FILE.ll");
    void *context = LLVMContextCreate(), *buffer, *module;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &buffer, &message) ||
        LLVMParseIRInContext(context, buffer, &module, &message))
        fail(message);
    LLVMContextSetDiscardValueNames(context, 1); // As clang does: naming phis takes time.

    // Dropping each function's analyses at once lets their memory be reused, which is faster.
    const char *empty = "function<eager-inv>(require<assumptions>)";
    seconds_in(module, empty);
    double overhead = seconds_in(module, empty);
    long before = count_phis(module);
    double gross = seconds_in(module, "function<eager-inv>(mem2reg)");
    printf("[%.9f, %.9f, %ld]\n", gross, overhead, count_phis(module) - before);
}
