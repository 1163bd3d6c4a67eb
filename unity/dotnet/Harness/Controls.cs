using System.Numerics;

record Frame(Reading Head, Reading Left, Reading Right, Reading Desk);

static class Controls
{
    public static IEnumerable<object> Map(ControlMap map, Frame[] frames) =>
        frames.Select(frame =>
        {
            map.Update(frame.Head, frame.Left, frame.Right, frame.Desk);
            Steering steering = map.Steering;
            return new
            {
                steering.Stick, steering.SecondStick, steering.Trigger, steering.Tilt, steering.Reach,
                map.Pressed, map.Active, map.Lost,
            };
        });

    /// <summary>One decision for each frame: the action that it asks for, and x afterwards.</summary>
    public static IEnumerable<object> Play(string scene, int axes, ControlMap map, Frame[] frames)
    {
        var rules = Scenes.Make(scene);
        if (rules is Lander lander) lander.ByTilt = true;
        rules.Begin(new Random(0));
        return frames.Select(frame =>
        {
            var action = new float[axes];
            map.Update(frame.Head, frame.Left, frame.Right, frame.Desk);
            rules.Act(map.Steering, action);
            rules.Step(action);
            return new { Action = action, rules.Values };
        });
    }

    public static object Recentred(Reading at, Reading now)
    {
        var centre = new Centre(at.Position, at.Rotation);
        var forward = Vector3.Transform(Vector3.UnitZ, centre.Turn(now.Rotation));
        return new { Offset = centre.Offset(now.Position), Forward = forward };
    }
}
