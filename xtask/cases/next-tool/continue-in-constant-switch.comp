// A switch on a constant keeps only its default. SPIRV-Cross must not take the continue for that of a do-while.
// $ glslang --quiet -V --target-env vulkan1.1 continue-in-constant-switch.comp -o in.spv
// $ phiweb opt in.spv -O -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ spirv-cross -V out.spv --output again.comp && glslang --quiet -V --target-env vulkan1.1 again.comp -o again.spv
// $ test "$(run-compute in.spv)" = "$(run-compute again.spv)"
#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 0) buffer Words { uint w[]; };
void main() {
    uint at = gl_GlobalInvocationID.x * 4u, x = w[at], mode = 1u;
    for (uint i = 0u; i < 9u; i++) {
        switch (mode) {
        case 0u:
            x = 0u;
            break;
        case 1u:
            if ((x & 1u) == 0u) { x += 5u; if ((x & 2u) == 0u) break; x *= 7u; }
            if ((x & 4u) == 0u) { x += 3u; if ((x & 8u) == 0u) break; }
            if ((x & 16u) == 0u) continue;
            x ^= 11u;
            break;
        }
        x = x * 3u + i;
    }
    w[at] = x;
}
