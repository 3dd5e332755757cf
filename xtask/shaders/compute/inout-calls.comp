#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Variables that escape into calls, whole and in part, and locals that start afresh in each call.
struct Account { uint total; uvec2 history; };

void swap(inout uint a, inout uint b) { uint t = a; a = b; b = t; }
void order(inout uint a, inout uint b) { if (a > b) swap(a, b); }
void split(uint x, out uint low, out uint high) { low = x & 4095u; high = x >> 12; }
void pay(inout Account account, uint amount) { account.history = uvec2(account.total, account.history.x); account.total += amount; }
void rotate(inout uint items[3]) { swap(items[0], items[1]); swap(items[1], items[2]); }
uint countBits(uint x) { uint count = 0u; for (; x != 0u; x &= x - 1u) count++; return count; }
bool spend(inout uint fuel) { fuel >>= 3; return fuel != 0u; }

uvec4 compute(uvec4 seed) {
    uvec4 v = seed;
    order(v.x, v.y); order(v.z, v.w); order(v.x, v.z); order(v.y, v.w); order(v.y, v.z);
    Account account = Account(0u, uvec2(0u));
    uint items[3] = uint[](seed.x, seed.y, seed.z);
    // Calls in a loop's condition and in its continue construct.
    for (uint fuel = seed.w >> (seed.x & 15u); spend(fuel); rotate(items)) {
        uint low, high;
        split(items[0], low, high);
        pay(account, countBits(low) + high);
        swap(items[fuel % 3u], account.history.y);
    }
    return v + uvec4(account.total, account.history, mixed(mixed(items[0], items[1]), items[2]));
}
