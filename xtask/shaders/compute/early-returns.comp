#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Returns from inside loops and switches, nested in each other, which inlining must unwind.
uint search(uint x) {
    for (uint i = 0u; i < 5u; i++) {
        for (uint j = 0u; j < 4u; j++) {
            if ((x >> i + j & 15u) == 5u) return i * 16u + j;
            if ((x >> j & 7u) == i) break;
        }
        if ((x & 63u) == i) return 500u;
        x += 3u;
    }
    return x;
}

uint classify(uint x) {
    switch (x & 7u) {
    case 0u: return 10u;
    case 1u: if ((x & 8u) != 0u) return 11u;
    case 2u: x *= 3u; break;
    case 3u:
        while (true) {
            switch (x >> 3 & 3u) {
            case 0u: return x;
            case 1u: x += 8u; continue;
            case 2u: break;
            default: x >>= 2; continue;
            }
            break;
        }
    }
    return x + search(x);
}

void bump(inout uvec2 v) {
    if ((v.x & 3u) == 0u) return;
    do {
        v.x++;
        if ((v.x & 7u) == 2u) return;
        v.y += v.x;
    } while ((v.x & 3u) != 0u);
    v = v.yx;
}

uint either(bool first, uint a, uint b) { if (first) return a; else return b; }

uvec4 compute(uvec4 seed) {
    uvec2 v = seed.zw;
    uint sum = 0u;
    for (uint i = 0u; i < 4u; i = either(i == 1u, 3u, i + 1u)) {
        sum = mixed(sum, classify(seed.y >> i));
        if ((sum & 15u) == 0u) return uvec4(sum, i, v);
        bump(v);
    }
    return uvec4(search(seed.x), sum, v);
}
