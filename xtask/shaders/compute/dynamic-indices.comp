#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Arrays indexed at run time, beside and inside aggregates that are not.
struct Stack { uint top; uint slots[8]; };
const uint PRIMES[5] = uint[](2u, 3u, 5u, 7u, 11u);

uvec4 compute(uvec4 seed) {
    uint sorted[6];
    for (uint i = 0u; i < 6u; i++) {
        uint value = mixed(seed.x, i) * 40503u >> 24, j = i;
        for (; j > 0u && sorted[j - 1u] > value; j--) sorted[j] = sorted[j - 1u];
        sorted[j] = value;
    }
    // A load may not be reused across a store that might alias it.
    uint before = sorted[2];
    sorted[seed.y % 6u] += 1000u;
    uint change = sorted[2] - before;

    Stack stack;
    stack.top = 1u;
    stack.slots[0] = seed.z;
    for (uint i = 0u; i < 7u; i++) {
        if ((seed.w >> i & 1u) == 0u || stack.top < 2u) stack.slots[stack.top++] = PRIMES[(seed.z + i) % 5u];
        else { stack.top--; stack.slots[stack.top - 1u] *= stack.slots[stack.top]; }
    }
    uvec3 table[2][3];
    for (uint i = 0u; i < 6u; i++) table[i & 1u][i >> 1] = uvec3(sorted[i], i, seed.w);
    table[seed.x & 1u][seed.y % 3u].zx = seed.xy;
    table[1][seed.z % 3u][seed.w % 3u]++;
    uvec3 row[3] = table[seed.z & 1u];
    uvec3 sum = row[0] + 3u * row[1] + 5u * row[2];
    return uvec4(mixed(sorted[0], sorted[5]) + change, mixed(stack.slots[stack.top - 1u], stack.top), sum.x + sum.y, sum.z);
}
