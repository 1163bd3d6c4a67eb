using System.Linq;
using Unity.MLAgents;
using Unity.MLAgents.Demonstrations;
using UnityEngine;

namespace Steadyhand
{
    /// <summary>Copies an area when a trainer connects. A person who plays, live or not, sees only the one.</summary>
    [AddComponentMenu("Steadyhand/Training Areas")]
    public sealed class TrainingAreas : MonoBehaviour
    {
        [Tooltip("The object that holds one agent and all that it moves. It must not hold this component.")]
        [SerializeField] Transform area;

        [Tooltip("How many areas a trainer gets, the first included, unless it asks for several with --num-areas.")]
        [SerializeField, Range(1, 256)] int count = 32;

        [Tooltip("From each area to the next.")]
        [SerializeField] Vector3 spacing = new Vector3(0f, 0f, 20f);

        void Start()
        {
            if (!area || transform.IsChildOf(area))
            {
                Debug.LogError($"Training Areas on {name} needs an Area that does not hold it. Set that field.", this);
                return;
            }
            if (!Academy.Instance.IsCommunicatorOn) return;
            if (area.GetComponentsInChildren<PilotInput>().Any(pilot => pilot.Live)) return;
            int total = Academy.Instance.NumAreas > 1 ? Academy.Instance.NumAreas : count;
            for (int i = 1; i < total; i++)
            {
                Transform copy = Instantiate(area, area.position + i * spacing, area.rotation, area.parent);
                foreach (var recorder in copy.GetComponentsInChildren<DemonstrationRecorder>()) recorder.Record = false;
            }
        }
    }
}
