using UnityEngine;

namespace Steadyhand.Samples
{
    /// <summary>The person. In a headset the walker follows their head, and at a desk the stick.</summary>
    public sealed class WayfindingAgent : SceneAgent
    {
        const float NearStart = 0.4f;

        [Tooltip("The camera whose path is recorded.")]
        [SerializeField] HeadTracker head;

        /// <summary>Nobody is moved to the start: the clock waits until they have walked there.</summary>
        public override bool Ready =>
            !head.Following || Rules.Decisions > 0 || Room.DistanceTo(Head.x, Head.z) < NearStart;

        Wayfinding Room => (Wayfinding)Rules;
        Vector3 Head => transform.InverseTransformPoint(head.transform.position);

        protected override SceneRules CreateRules() => new Wayfinding();

        protected override void Steer(float[] wanted)
        {
            if (head.Following) Room.Follow(Head.x, Head.z, wanted);
            else base.Steer(wanted);
        }
    }
}
