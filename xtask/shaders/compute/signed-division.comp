#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Every pairing of signs. Vulkan leaves % of negative numbers undefined, so that one gets none.
const int EDGES[8] = int[](1, -1, 2, -7, 65536, 0x7fffffff, -0x7fffffff, -0x7fffffff - 1);

uvec4 compute(uvec4 seed) {
    int n = int(mixed(seed.x, seed.y)), d = int(mixed(seed.z, seed.w)) >> (seed.x & 31u) | 1;
    int edgeN = EDGES[gl_LocalInvocationIndex & 7u], edgeD = EDGES[gl_LocalInvocationIndex >> 3];
    if (edgeN == EDGES[7] && edgeD == -1) edgeD = 3;
    ivec2 q = ivec2(n | 1, edgeN) / ivec2(d, edgeD);
    int r = (n & 0x7fffffff) % (d & 0x7fffffff);
    int constants = n / 2 + n / -8 + n / 7 + n / 1 + (n | 1) / -1 + (n & 0xffff) % 16;
    return uvec4(q, r, constants);
}
