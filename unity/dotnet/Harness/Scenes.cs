record Report(int Agent, float[] Situation, float Reward, Ending Ending);

static class Scenes
{
    static SceneRules[] agents;
    static Random random;

    static SceneRules Make(string scene) =>
        (SceneRules)Activator.CreateInstance(typeof(SceneRules).Assembly.GetType($"Steadyhand.{scene}", true));

    static Report Tell(int agent, SceneRules rules, float reward) =>
        new(agent, [.. rules.Situation], reward, rules.Ending);

    static Report Begin(int agent)
    {
        agents[agent].Begin(random);
        return Tell(agent, agents[agent], 0f);
    }

    public static SceneRules Describe(string scene) => Make(scene);

    /// <summary>One decision from each situation.</summary>
    public static IEnumerable<Report> Move(string scene, float[] physics, float[][] situations, float[][] actions) =>
        situations.Select((situation, i) =>
        {
            var rules = Make(scene);
            physics.CopyTo(rules.Physics, 0);
            situation.CopyTo(rules.Situation, 0);
            return Tell(i, rules, rules.Step(actions[i]));
        });

    public static IEnumerable<Report> Reset(string scene, int count, int seed)
    {
        (agents, random) = (Enumerable.Range(0, count).Select(_ => Make(scene)).ToArray(), new Random(seed));
        return Enumerable.Range(0, count).Select(Begin);
    }

    /// <summary>The episodes that ended, then every agent's next decision.</summary>
    public static IEnumerable<Report> Step(float[][] actions)
    {
        var moved = agents.Select((rules, i) => Tell(i, rules, rules.Step(actions[i]))).ToArray();
        return moved.Where(r => r.Ending != Ending.None)
            .Concat(moved.Select(r => r.Ending == Ending.None ? r : Begin(r.Agent)));
    }

    /// <summary>The fixed steps at which a decision is due.</summary>
    public static IEnumerable<int> Pace(float timestep, float period, float wait, int steps)
    {
        var clock = new DecisionClock();
        clock.Wait(wait);
        return Enumerable.Range(1, steps).Where(_ => clock.Tick(timestep, period));
    }
}
