#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Private variables: shared between functions, used by one alone, and kept from call to call.
uint state = 1u;
uint calls = 0u;
uvec2 scratch;
uint ring[4];
uint unused = 9u;

uint next() { state = state * 1664525u + 1013904223u; return state >> 16; }
uint ticket() { calls += 1u; return calls; }
void remember(uint value) { ring[value & 3u] += value; }

uvec4 compute(uvec4 seed) {
    state ^= seed.x;
    ring = uint[](0u, 0u, 0u, 0u);
    scratch = seed.yz;
    uint before = state;
    for (uint i = 0u; i < (seed.w & 7u); i++) {
        remember(next());
        if ((state & 256u) != 0u) scratch = scratch.yx + ticket();
    }
    return uvec4(state - before, mixed(scratch.x, scratch.y), ticket(), mixed(mixed(ring[0], ring[1]), mixed(ring[2], ring[3])));
}
