// A colour, shaded by a fixed sun. It uses no lights, so the built-in pipeline and URP draw it alike.
Shader "Steadyhand/Unlit"
{
    Properties
    {
        _Color ("Color", Color) = (1, 1, 1, 1)
        _Shading ("Shading", Range(0, 1)) = 0.7
    }
    SubShader
    {
        Tags { "RenderType" = "Opaque" }
        Pass
        {
            CGPROGRAM
            #pragma vertex vert
            #pragma fragment frag
            #pragma multi_compile_instancing
            #include "UnityCG.cginc"

            half4 _Color;
            half _Shading;

            struct Vertex
            {
                float4 position : POSITION;
                float3 normal : NORMAL;
                UNITY_VERTEX_INPUT_INSTANCE_ID
            };

            struct Fragment
            {
                float4 position : SV_POSITION;
                half3 normal : TEXCOORD0;
                UNITY_VERTEX_OUTPUT_STEREO
            };

            Fragment vert(Vertex v)
            {
                Fragment o;
                UNITY_SETUP_INSTANCE_ID(v);
                UNITY_INITIALIZE_OUTPUT(Fragment, o);
                UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(o);
                o.position = UnityObjectToClipPos(v.position);
                o.normal = UnityObjectToWorldNormal(v.normal);
                return o;
            }

            half4 frag(Fragment i) : SV_Target
            {
                half sun = saturate(dot(normalize(i.normal), half3(-0.48, 0.64, -0.6)));
                return half4(_Color.rgb * lerp(1.0, sun, _Shading), 1);
            }
            ENDCG
        }
    }
}
