#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Cases that fall into others, share a target, leave the loop's turn, or are only a default.
uvec4 compute(uvec4 seed) {
    uvec4 r = seed;
    uint a = seed.y, b = seed.z;
    for (uint i = 0u; i < 6u; i++) {
        switch (seed.x >> i * 3u & 7u) {
        case 0u: a += 1u;
        case 1u: b ^= a;
        case 2u: a = a * 3u + b; break;
        case 3u:
        case 4u: { uint t = a; a = b; b = t; }
            if ((a & 1u) == 0u) break;
        default: b = mixed(b, i);
        case 6u: r.x += b; continue;
        case 7u:
            switch (int(b & 3u) - 2) {
            case -2: a--;
            case -1: b--; break;
            case 1: continue;
            }
        }
        r.y = mixed(r.y, a);
    }
    switch (a) { default: r.z ^= b; }
    switch (2) { case 1: r.w += 1u; case 2: r.w += 20u; case 3: r.w += 300u; break; default: r.w = 0u; }
    return r + uvec4(0u, 0u, a, b);
}
