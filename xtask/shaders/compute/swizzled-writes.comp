#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Writes to some lanes keep the others, also where source and destination overlap.
uvec4 compute(uvec4 seed) {
    uvec4 v = seed;
    uvec3 partial;
    partial.y = seed.w;
    v.xz = v.zx + seed.yw;
    for (uint i = 0u; i < (seed.x & 7u); i++) {
        if ((v.y & 1u) == 0u) v.wy = v.yw ^ v.xx;
        else v.zxy = v.xyz + uvec3(1u, 2u, 3u);
        v.yzw.xz += uvec2(i);
        partial.y += v.x;
    }
    partial.zx = v.wz;
    v = v.wzyx;
    v[seed.y & 3u] += partial[seed.z % 3u];
    v.wzy[seed.w % 3u] ^= 255u;
    uvec4 joined = uvec4(partial.zy, v.xw).ywxz;
    joined.w = joined.x - joined.w;
    return v * 3u + joined;
}
