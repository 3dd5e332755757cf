#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Conditions with side effects, which glslang already turns into phis, and small diamonds.
bool probe(inout uint trace, uint x) { trace = trace * 4u + 1u + (x & 1u); return (x & 1u) == 1u; }

uvec4 compute(uvec4 seed) {
    uint trace = 0u, x = seed.x, y = seed.y;
    bool a = probe(trace, x) && probe(trace, x >> 1) || probe(trace, x >> 2) && !probe(trace, x >> 3);
    bool b = a ^^ y > x;
    for (uint i = 0u; i < 5u && (b || probe(trace, y >> i)); i++) { bool t = a; a = b; b = !t; }
    uint picked = a ? (b ? x++ : y--) : (x += 5u);
    uvec2 lanes = seed.zw;
    if (x < y) lanes.x = y; else lanes = lanes.yx;
    if (b) picked += 1u;
    if (a) { if (seed.z > seed.w) picked ^= 64u; } else picked *= 3u;
    return uvec4(trace * 4u + uint(a) * 2u + uint(b), picked + x - y, lanes);
}
