// Right: each copy of the body has a constant texture and offset, although the loop both breaks and continues.
// $ glslang --quiet -V -D -Od --target-env vulkan1.1 -S frag -e main unroll-past-break-and-continue.hlsl -o in.spv
// $ phiweb-spirv-opt --legalize-hlsl --validate-after-all in.spv -o out.spv && spirv-val --target-env vulkan1.1 out.spv
// $ test $(spirv-dis out.spv | grep -c ConstOffset) = 6
Texture2D near : register(t0); Texture2D far : register(t1); SamplerState lin : register(s2);
float4 main(float2 uv : UV) : SV_Target {
    Texture2D layers[2];
    layers[0] = near;
    layers[1] = far;
    float4 sum = 0;
    [unroll] for (int y = 0; y < 2; y++)
        [unroll] for (int x = 1; x <= 3; x++) {
            if (uv.x > x) continue;
            sum += layers[y].Sample(lin, uv, int2(x, y));
            if (sum.a > 4) break;
        }
    return sum;
}
