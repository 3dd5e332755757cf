#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Every invocation leaves each loop after a different number of turns.
uvec4 compute(uvec4 seed) {
    uint n = seed.x % 97u + 1u, steps = 0u, peak = n;
    while (n != 1u) {
        n = (n & 1u) == 0u ? n / 2u : 3u * n + 1u;
        if (n > peak) peak = n;
        steps++;
    }
    uint digits = 0u, rest = seed.y >> (seed.z & 15u);
    do {
        digits = digits * 7u + rest % 10u;
        rest /= 10u;
    } while (rest != 0u);
    uint sum = 0u;
    for (uint i = 0u; i < (seed.z & 7u); i++)
        for (uint j = i; j < (seed.w & 7u); j++)
            for (uint k = 0u; k <= (j & 3u); k++) sum = mixed(sum, i * 64u + j * 8u + k);
    return uvec4(steps, peak, digits, sum);
}
