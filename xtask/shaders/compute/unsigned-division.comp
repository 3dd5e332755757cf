#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Quotients and remainders over the whole range, by variables and by constants.
const uint EDGES[8] = uint[](1u, 2u, 3u, 0xffffu, 0x7fffffffu, 0x80000000u, 0xfffffffeu, 0xffffffffu);

uvec4 compute(uvec4 seed) {
    uint n = mixed(seed.x, seed.y), d = mixed(seed.z, seed.w) >> (seed.x & 31u) | 1u;
    uint edgeN = EDGES[gl_LocalInvocationIndex & 7u], edgeD = EDGES[gl_LocalInvocationIndex >> 3];
    uvec3 q = uvec3(n, edgeN, n) / uvec3(d, edgeD, edgeD), r = uvec3(n, edgeN, 0u) % uvec3(d, edgeD, d);
    uint constants = n / 1u + n / 7u + n / 16u + n % 1u + n % 10u + n % 64u + n / 0x80000001u;
    uint guarded = (seed.y & 3u) != 0u ? n / (seed.y & 3u) : 5u;
    return uvec4(mixed(q.x, r.x), mixed(q.y, r.y), mixed(q.z, r.z), mixed(constants, guarded));
}
