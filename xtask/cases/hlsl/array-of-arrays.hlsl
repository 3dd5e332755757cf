// Right: one array of six textures and one of four buffers; [1][2] is element 5.
// $ glslang --quiet -V -D -Od --target-env vulkan1.2 -S frag -e main array-of-arrays.hlsl -o in.spv
// $ phiweb-spirv-opt --legalize-hlsl in.spv -o out.spv && spirv-val --target-env vulkan1.2 out.spv
// $ spirv-dis out.spv | grep -q 'OpAccessChain .* %maps %uint_5'
// $ spirv-dis out.spv | grep -q 'OpIMul %uint .* %uint_3'
// $ spirv-dis out.spv | grep -q 'OpAccessChain .* %tints[_0-9]* %uint_2 '
// $ spirv-dis out.spv | grep -q 'OpDecorate %maps Binding 1'
struct Tint { float4 colour; int row; int column; };
ConstantBuffer<Tint> tints[2][2] : register(b0);
Texture2D maps[2][3] : register(t1);
SamplerState nearest : register(s2);
float4 read(Texture2D map, float2 at) { return map.Sample(nearest, at); }
float4 main(float2 at : TEXCOORD) : SV_Target {
    return read(maps[1][2], at) * tints[1][0].colour + read(maps[tints[0][0].row][tints[0][0].column], at);
}
