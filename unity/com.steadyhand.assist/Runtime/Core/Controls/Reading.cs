using System.Numerics;

namespace Steadyhand
{
    /// <summary>
    /// One device, as it reports itself. Axes are Unity's: x right, y up, z forward. The default value is a
    /// device that is absent.
    /// </summary>
    public struct Reading
    {
        public bool Tracked;
        public Vector3 Position;
        public Quaternion Rotation;
        public Vector2 Stick;
        public float Trigger;
        public Buttons Buttons;
    }
}
