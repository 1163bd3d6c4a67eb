using UnityEngine;

namespace Steadyhand.Samples
{
    /// <summary>Runs the model from where the person is now to the end of their walk, again and again.</summary>
    public sealed class GhostAgent : SceneAgent
    {
        [Tooltip("The person whose route it predicts.")]
        [SerializeField] WayfindingAgent walker;

        protected override float Pace => 4f;

        protected override SceneRules CreateRules() => new Wayfinding();

        public override void OnEpisodeBegin()
        {
            base.OnEpisodeBegin();
            walker.Rules.Values.CopyTo(Rules.Values, 0);
        }
    }
}
