static class Checks
{
    public static IEnumerable<string> Agent(AgentFacts facts) => facts.Problems();

    public static IEnumerable<string> Scene(SceneFacts facts) => facts.Problems();
}
