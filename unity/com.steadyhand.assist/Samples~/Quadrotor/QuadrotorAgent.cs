namespace Steadyhand.Samples
{
    public sealed class QuadrotorAgent : SceneAgent
    {
        protected override SceneRules CreateRules() => new Quadrotor();
    }
}
