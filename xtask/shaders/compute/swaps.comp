#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// The swap problem: phis that read each other, in cycles of two and three and with a tail.
uvec4 compute(uvec4 seed) {
    uint a = seed.x, b = seed.y, c = seed.z, d = seed.w, tail = 0u;
    for (uint i = 0u; i < (seed.x & 7u); i++) { uint t = a; a = b; b = t; }
    for (uint i = 0u; i < (seed.y & 7u); i++) { uint t = a; a = b; b = c; c = t; tail = b; }
    uint n = seed.z & 7u;
    do {
        uint t = c; c = d; d = t;
        if ((n & 2u) != 0u) { t = a; a = d; d = t; }
    } while (n-- != 0u);
    uint x = a % 1000u + 1u, y = b % 1000u;
    while (y != 0u) { uint t = x % y; x = y; y = t; }
    uvec2 p = seed.xy, q = seed.zw;
    for (uint i = 0u; i < (seed.w & 3u); i++) { uvec2 t = p; p = q.yx; q = t; }
    return uvec4(mixed(a, b), mixed(c, d), mixed(x, tail), mixed(mixed(p.x, p.y), mixed(q.x, q.y)));
}
