using System.Numerics;

namespace Steadyhand
{
    /// <summary>What the person asks for. The default value is no input.</summary>
    public struct Steering
    {
        /// <summary>Right and forward, within the unit circle.</summary>
        public Vector2 Stick;

        /// <summary>The stick in the hand that does not steer, or the desk's second one.</summary>
        public Vector2 SecondStick;

        /// <summary>0 to 1.</summary>
        public float Trigger;

        /// <summary>How far the hand leans right and forward from its centre, within the unit circle.</summary>
        public Vector2 Tilt;

        /// <summary>How far the hand has moved right, up and forward from its centre, each −1 to 1.</summary>
        public Vector3 Reach;

        public bool HandTracked;

        /// <summary>Reach in metres, with no dead zone and no limit.</summary>
        public Vector3 HandOffset;

        /// <summary>The direction in the hand that pointed up at its centre. It has no dead zone either.</summary>
        public Vector3 HandUp;
    }
}
