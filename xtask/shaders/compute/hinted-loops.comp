#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#include "common.glsl"

// Loops to unroll: nested with a bound from outside, left early in every way, and counted in floats.
uint search(uint a) {
    [[unroll]] for (uint i = 0u; i < 5u; i++) {
        if ((a >> i & 7u) == 5u) return i;
    }
    return 77u;
}

uvec4 compute(uvec4 seed) {
    uint a = seed.x, b = seed.y, c = seed.z, table[4], i;
    [[unroll]] for (i = 0u; i < 4u; i++) {
        table[i] = a = mixed(a, i);
        [[unroll]] for (uint j = 0u; j <= i; j++) b = mixed(b, table[j]);
    }
    [[unroll]] for (; i != 0u; i >>= 1) {
        switch (mixed(a, i) >> 8 & 3u) {
        case 0u: continue;
        case 1u: c += i; break;
        default: c ^= b;
        }
        if ((c & 7u) == 2u) break;
        a += c;
    }
    float x = -1.0;
    [[unroll]] do {
        if ((b & 1u) == 0u) { b = b / 2u + uint(x + 1.0); continue; }
        b = b * 3u + 1u;
    } while ((x += 0.5) <= 1.0);
    return uvec4(a, b, c, i + search(seed.w));
}
