using UnityEngine;

namespace Steadyhand
{
    /// <summary>Text and rectangles in the world, for any render pipeline. They are read from −z.</summary>
    public static class Shapes
    {
        const int FontPixels = 64;

        public static Material Paint(Color color)
        {
            var material = new Material(Resources.Load<Shader>("SteadyhandUnlit")) { color = color };
            material.SetFloat("_Shading", 0f);
            return material;
        }

        public static TextMesh Text(Transform parent, Vector3 at, float height, TextAnchor anchor, string text = "")
        {
            var label = Child(parent, "Text", at).AddComponent<TextMesh>();
            label.font = Resources.GetBuiltinResource<Font>("LegacyRuntime.ttf");
            label.GetComponent<MeshRenderer>().sharedMaterial = label.font.material;
            label.fontSize = FontPixels;
            label.characterSize = 10f * height / FontPixels;
            label.anchor = anchor;
            label.text = text;
            return label;
        }

        public static MeshRenderer Rectangle(Transform parent, Vector3 at, Vector2 size, Material paint)
        {
            GameObject shape = Child(parent, "Rectangle", at);
            shape.transform.localScale = new Vector3(size.x, size.y, 1f);
            shape.AddComponent<MeshFilter>().sharedMesh = Resources.GetBuiltinResource<Mesh>("Quad.fbx");
            var renderer = shape.AddComponent<MeshRenderer>();
            renderer.sharedMaterial = paint;
            return renderer;
        }

        static GameObject Child(Transform parent, string name, Vector3 at)
        {
            var child = new GameObject(name) { layer = parent.gameObject.layer };
            child.transform.SetParent(parent, false);
            child.transform.localPosition = at;
            return child;
        }
    }
}
