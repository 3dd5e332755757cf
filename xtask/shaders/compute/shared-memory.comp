#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Loads of memory that others change must not be merged across barriers, stores or atomics.
shared uint tile[64];
shared uint counter;

uvec4 compute(uvec4 seed) {
    uint me = gl_LocalInvocationID.x, other = (me + 1u) & 63u;
    tile[me] = seed.x;
    if (me == 0u) counter = 0u;
    barrier();
    uint first = tile[other], start = counter;
    barrier();
    atomicAdd(counter, seed.y & 255u);
    atomicAdd(counter, seed.y & 255u);
    for (uint stride = 1u; stride < 64u; stride *= 2u) {
        uint partner = tile[me ^ stride];
        barrier();
        tile[me] = mixed(tile[me], partner);
        barrier();
    }
    uint own = words[me * 4u];
    words[me * 4u] = own + seed.z;
    return uvec4(first, tile[other], counter - start, words[me * 4u] + own);
}
