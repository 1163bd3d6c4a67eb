record Report(int Agent, float[] Situation, float Reward, Ending Ending);

static class Scenes
{
    static SceneRules[] agents;
    static Random random;

    public static object Describe(string scene) => Make(scene); // as an object, a subclass's properties are written too

    public static SceneRules Make(string scene) =>
        (SceneRules)Activator.CreateInstance(typeof(SceneRules).Assembly.GetType($"Steadyhand.Samples.{scene}", true));

    static Report Tell(int agent, SceneRules rules, float reward) =>
        new(agent, [.. rules.Situation()], reward, rules.Ending);

    static Report Begin(int agent)
    {
        agents[agent].Begin(random);
        return Tell(agent, agents[agent], 0f);
    }

    /// <summary>One decision from each x: the next x, and what comes of it.</summary>
    public static IEnumerable<object> Move(
        string scene, float[] physics, float[][] xs, float[][] actions, bool judged) =>
        xs.Select((x, i) =>
        {
            var rules = Make(scene);
            physics.CopyTo(rules.Physics, 0);
            x.CopyTo(rules.Values, 0);
            float reward = rules.Step(actions[i], judged);
            return new { Reward = reward, rules.Values, Situation = rules.Situation(), rules.Ending };
        });

    /// <summary>One agent's starts, each after a decision, so that anything left over would show.</summary>
    public static IEnumerable<float[]> Starts(string scene, int count, float[] action)
    {
        var (rules, random) = (Make(scene), new Random(0));
        for (int i = 0; i < count; i++)
        {
            rules.Begin(random);
            yield return [.. rules.Values];
            rules.Step(action);
        }
    }

    /// <summary>How two episodes end, and after how many decisions, if each decision is put back to this x.</summary>
    public static IEnumerable<object> Outlast(string scene, float[] x, float[] action)
    {
        var rules = Make(scene);
        for (int episode = 0; episode < 2; episode++)
        {
            int decisions = 0;
            for (rules.Begin(new Random(0)); rules.Ending == Ending.None && decisions < 100_000; decisions++)
            {
                x.CopyTo(rules.Values, 0);
                rules.Step(action);
            }
            yield return new object[] { rules.Ending, decisions };
        }
    }

    public static IEnumerable<Report> Reset(string scene, int count, int seed)
    {
        (agents, random) = (Enumerable.Range(0, count).Select(_ => Make(scene)).ToArray(), new Random(seed));
        return Enumerable.Range(0, count).Select(Begin);
    }

    /// <summary>Puts each agent into an x.</summary>
    public static IEnumerable<Report> Put(float[][] xs) =>
        agents.Select((rules, i) =>
        {
            xs[i].CopyTo(rules.Values, 0);
            return Tell(i, rules, 0f);
        });

    /// <summary>The episodes that ended, then every agent's next decision.</summary>
    public static IEnumerable<Report> Step(float[][] actions)
    {
        var moved = agents.Select((rules, i) => Tell(i, rules, rules.Step(actions[i]))).ToArray();
        return moved.Where(r => r.Ending != Ending.None)
            .Concat(moved.Select(r => r.Ending == Ending.None ? r : Begin(r.Agent)));
    }

    /// <summary>What the agents show as their bounces.</summary>
    public static IEnumerable<int> Bounces() => agents.Select(rules => ((Paddle)rules).Bounces);

    /// <summary>The fixed steps at which a decision is due.</summary>
    public static IEnumerable<int> Pace(float timestep, float period, float wait, int steps)
    {
        var clock = new DecisionClock();
        clock.Wait(wait);
        return Enumerable.Range(1, steps).Where(_ => clock.Tick(timestep, period));
    }
}
