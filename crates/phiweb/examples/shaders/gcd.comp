#version 450
// Euclid's algorithm: a loop whose two variables change places.
// gcd.spv is built from this by `glslang -V --target-env vulkan1.1 gcd.comp -o gcd.spv`.

layout(binding = 0) buffer Numbers { uint x, y; };

void main() {
    uint a = x, b = y;
    while (b != 0) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    x = a;
}
