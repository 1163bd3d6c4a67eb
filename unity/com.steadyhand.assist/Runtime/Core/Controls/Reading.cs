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

        /// <summary>Only a keyboard or gamepad has one.</summary>
        public Vector2 SecondStick;
        public float Trigger;
        public Buttons Buttons;
    }
}
