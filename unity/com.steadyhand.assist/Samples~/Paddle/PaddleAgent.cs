namespace Steadyhand.Samples
{
    public sealed class PaddleAgent : SceneAgent
    {
        protected override SceneRules CreateRules() => new Paddle();
    }
}
