// Right: a search whose result is unused goes. The loops that wait for another invocation stay.
// $ glslang --quiet -V --target-env vulkan1.1 waiting-loop-stays.comp -o in.spv
// $ phiweb opt -O in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ test $(spirv-dis out.spv | grep -c OpLoopMerge) = 3
#version 450
layout(binding = 0) buffer B { uint w[64]; };
layout(binding = 1) coherent buffer C { uint flag; };
shared uint ready;
void main() {
    uint at = 0u;
    while (w[at] != 0u) { if (at > w[1]) break; at += 2u; }
    while (flag == 0u) {}
    if (w[2] == 0u) ready = 1u;
    while (ready == 0u) {}
    while (atomicAdd(w[3], 0u) == 0u) {}
    w[0] = 1u;
}
