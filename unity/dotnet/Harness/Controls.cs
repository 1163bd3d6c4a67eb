using System.Numerics;

record Frame(Reading Head, Reading Left, Reading Right, Reading Desk);

static class Controls
{
    public static IEnumerable<object> Map(ControlMap map, Frame[] frames) =>
        frames.Select(frame =>
        {
            map.Update(frame.Head, frame.Left, frame.Right, frame.Desk);
            var (steering, lander) = (map.Steering, Lander.Act(map.Steering, byTilt: true));
            return new
            {
                steering.Stick, steering.Trigger, steering.Tilt, steering.Reach, map.Pressed, map.Active, map.Lost,
                Lander = new[] { lander.engine, lander.steer },
            };
        });

    public static object Recentred(Reading at, Reading now)
    {
        var centre = new Centre(at.Position, at.Rotation);
        var forward = Vector3.Transform(Vector3.UnitZ, centre.Turn(now.Rotation));
        return new { Offset = centre.Offset(now.Position), Forward = forward };
    }
}
