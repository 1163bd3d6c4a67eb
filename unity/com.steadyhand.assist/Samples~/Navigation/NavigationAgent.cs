namespace Steadyhand.Samples
{
    public sealed class NavigationAgent : SceneAgent
    {
        protected override SceneRules CreateRules() => new Navigation();
    }
}
