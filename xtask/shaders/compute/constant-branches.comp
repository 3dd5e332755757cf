#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Control flow that folds away: dead arms, loops that never repeat, and code that nothing reaches.
layout(constant_id = 0) const uint SPECIAL = 3u;

uint configured(uint x, bool fast, int mode) {
    if (fast) x += 1u; else x *= 5u;
    switch (mode) { case 0: x ^= 9u; case 1: x += 70u; break; case 2: return x; default: x = ~x; }
    while (!fast) { x = mixed(x, 1u); if (mode < 5) break; }
    return x;
}

uvec4 compute(uvec4 seed) {
    uvec4 r = seed;
    bool never = false;
    int two = 2;
    r.x = configured(r.x, true, 0) + configured(r.y, false, two) + configured(r.z, never, 4);
    do { if (r.y > r.z) break; r.y += 2u; } while (never);
    for (uint i = 0u; never; i++) r.z = 0u;
    for (;;) { r.z += SPECIAL * 2u; break; }
    for (uint i = 0u; i < SPECIAL; i++) {
        if (two == 2) { r.w += i; continue; }
        r.w = 0u;
    }
    if (r.x > r.w) {} else {}
    if (two * 3 > 5) return r;
    return uvec4(0u);
}
