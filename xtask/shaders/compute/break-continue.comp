#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Values reach a loop's exit and its latch along several edges, each with its own version.
uvec4 compute(uvec4 seed) {
    uint a = seed.x, b = seed.y, found = 99u, i;
    for (i = 0u; i < 20u; i++) {
        a = mixed(a, i);
        if ((a & 3u) == 0u) continue;
        b += a >> 7;
        if ((b & 15u) == 1u) { found = i; break; }
        for (uint j = 0u;; j++) {
            if (j >= (a >> 4 & 7u)) break;
            if ((j & 1u) == (b & 1u)) { a ^= j; continue; }
            b = mixed(b, j);
            if ((b & 31u) == 3u) { a++; break; }
        }
        if ((a & 31u) == 7u) { b = ~b; break; }
    }
    uint turns = seed.z & 7u;
    do {
        if ((turns & 1u) == 1u) continue;
        found = found * 3u + turns;
    } while (turns-- != 0u);
    return uvec4(a, b, found, i);
}
