using UnityEngine;

namespace Steadyhand.Samples
{
    /// <summary>Draws a <see cref="SceneAgent"/>. A unit of this transform's space is one of the physics.</summary>
    public abstract class SceneView : MonoBehaviour
    {
        [Tooltip("The agent to draw.")]
        [SerializeField] protected SceneAgent agent;

        [Tooltip("Where a line for the person stands. Its scale is the height of the letters.")]
        [SerializeField] protected Transform caption;

        TextMesh label;
        string told;

        protected abstract void Draw(float[] now);

        /// <summary>Asked in every frame, so it should format nothing that has not changed.</summary>
        protected abstract string Caption(Ending ending);

        void Start() => label = Shapes.Text(caption, Vector3.zero, 1f, TextAnchor.MiddleCenter);

        void LateUpdate()
        {
            if (!agent.isActiveAndEnabled) return;
            Draw(agent.ShownValues());
            string words = Caption(agent.ShownEnding);
            if (words != told) label.text = told = words;
        }
    }
}
