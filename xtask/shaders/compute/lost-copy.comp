#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// The lost-copy problem: a phi's old value is still needed after the next one is made.
uvec4 compute(uvec4 seed) {
    uint x = seed.x, previous;
    do { previous = x; x = x * 5u + 1u; } while ((x & 7u) != 0u);
    uint f0 = 0u, f1 = 1u, f2 = 1u, n = seed.y & 15u;
    while (n-- > 0u) { f0 = f1; f1 = f2; f2 = f0 + f1; }
    // The branch reads a phi that the back edge overwrites.
    bool again = (seed.z & 1u) == 0u, now;
    uint turns = 0u;
    do { now = again; again = (seed.z >> ++turns & 1u) != 0u; } while (now);
    uint kept = seed.w, alias = kept;
    for (uint i = 0u; i < (seed.w & 3u); i++) { alias = kept; kept += alias >> 1; }
    return uvec4(mixed(previous, x), mixed(f0, n), turns * 2u + uint(again), mixed(kept, alias));
}
