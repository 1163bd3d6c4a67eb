using System.Numerics;

namespace Steadyhand
{
    /// <summary>What the person asks for, past the dead zones. The default value is no input.</summary>
    public struct Steering
    {
        /// <summary>Right and forward, within the unit circle.</summary>
        public Vector2 Stick;

        /// <summary>0 to 1.</summary>
        public float Trigger;

        /// <summary>How far the hand leans right and forward from its centre, within the unit circle.</summary>
        public Vector2 Tilt;

        /// <summary>How far the hand has moved right, up and forward from its centre, each −1 to 1.</summary>
        public Vector3 Reach;
    }
}
