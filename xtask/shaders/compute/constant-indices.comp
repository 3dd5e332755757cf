#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Arrays reached only by constant indices, so all their elements can become values.
uvec4 compute(uvec4 seed) {
    uint a[4] = uint[](1u, 2u, 3u, 4u);
    uvec2 grid[2][2];
    grid[0] = uvec2[](seed.xy, seed.zw);
    grid[1] = grid[0];
    for (uint i = 0u; i < (seed.x & 7u); i++) {
        uint first = a[0];
        a[0] = a[1]; a[1] = a[2] + grid[0][1].y; a[2] = a[3]; a[3] = first;
        if ((a[1] & 1u) == 0u) grid[1][0].x += a[0];
        else { uvec2 row[2] = grid[0]; grid[0] = grid[1]; grid[1] = row; }
    }
    uint before[4] = a;
    a[2] = 7u;
    return uvec4(mixed(a[0], a[1]), mixed(a[2], before[2]) + a[3], grid[0][0] + 3u * grid[1][0] + grid[1][1].yx);
}
