#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

// Integer identities and near misses, repeated expressions, and operations on constants.
uvec4 compute(uvec4 seed) {
    uint x = mixed(seed.x, seed.y), y = mixed(seed.z, seed.w), zero = 0u, one = 1u, ones = ~zero;
    int s = int(x), minus = -13;
    uint a = (x + zero) * one + (y & ones) + (x | zero) + (y ^ y) + (x - x) + (zero - y) + x * 8u + (y | ones);
    uint b = (x << 3 >> 3) + (y >> 2 >> 5) + uint(s >> 31) + uint(s << 4 >> 4) + ~(~x) + uint(-(-s)) + (x + y - y);
    uint c = mixed(x - y, y - x) + mixed(x * y, y * x) + uint(x < y) + 2u * uint(s < int(y)) + 4u * uint(x >= zero) + 8u * uint(!(x == y));
    uint d = uint(minus / 4) + uint(minus >> 1) + (uint(minus) >> 1) + uint(abs(minus)) + min(ones, one) + uint(max(minus, 2));
    d += uint(bitCount(ones - 2u)) + uint(findMSB(one << 9)) + bitfieldExtract(x, 4, 9) + uint(bitfieldExtract(minus, 1, 4));
    d += uint(int(float(minus) * 0.5)) + floatBitsToUint(1.5) + bitfieldReverse(one) + bitfieldInsert(x, y, 8, 4);
    uint carry, high, low;
    d += uaddCarry(x, y, carry);
    umulExtended(x, y, high, low);
    return uvec4(a + carry, b + high, c + low, d);
}
