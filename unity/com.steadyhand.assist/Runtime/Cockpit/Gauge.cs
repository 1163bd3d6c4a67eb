using UnityEngine;

namespace Steadyhand
{
    /// <summary>One value of an action: a word for a discrete option, or a bar from the middle.</summary>
    sealed class Gauge
    {
        const float HalfWidth = 0.18f, Height = 0.035f, Stub = 0.006f;

        readonly string[] options;
        readonly TextMesh word;
        readonly MeshRenderer bar;
        readonly Vector3 middle;
        float shownValue = float.NaN;
        Material shownPaint;

        public Gauge(Transform parent, Vector3 middle, string[] options)
        {
            this.options = options;
            this.middle = middle;
            if (options.Length > 0) word = Shapes.Text(parent, middle, Panel.TextHeight, TextAnchor.MiddleCenter);
            else bar = Shapes.Rectangle(parent, middle, Vector2.zero, null);
        }

        public void Show(float value, Material paint)
        {
            if (value == shownValue && paint == shownPaint) return;
            (shownValue, shownPaint) = (value, paint);
            if (options.Length > 0)
            {
                word.text = value >= 0f && value < options.Length ? options[(int)value] : "out of range";
                word.color = paint.color;
                return;
            }
            float length = HalfWidth * Mathf.Clamp(value, -1f, 1f);
            bar.sharedMaterial = paint;
            bar.transform.localPosition = middle + Vector3.right * (length / 2f);
            bar.transform.localScale = new Vector3(Mathf.Abs(length) + Stub, Height, 1f);
        }
    }
}
