// Right: as with spirv-opt, the plain hinted loop is unrolled, and the three others stay.
// $ glslang --quiet -V --target-env vulkan1.1 plain-loops-unroll.comp -o in.spv
// $ phiweb-spirv-opt -O in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ test $(spirv-dis out.spv | grep -c OpLoopMerge) = 3
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer B { uint w[64]; };
void main() {
    [[unroll]] for (uint i = 0u; i < 4u; i++) w[i] += i;
    [[unroll]] for (uint i = 8u; i > 0u; i >>= 1) w[i] += i;
    [[unroll]] for (uint i = 0u; i < 4u; i++) { if (w[i] == 0u) break; w[i] += i; }
    for (uint i = 0u; i < 4u; i++) w[i] += i;
}
