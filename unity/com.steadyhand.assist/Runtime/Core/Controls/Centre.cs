using System;
using System.Numerics;

namespace Steadyhand
{
    /// <summary>A place and a heading to measure poses from. It is always level, so the horizon stays so.</summary>
    public readonly struct Centre
    {
        readonly Vector3 origin;
        readonly Quaternion unturn;

        public Centre(Vector3 position, Quaternion facing)
        {
            // The right-hand axis keeps its heading when a head looks straight down; the forward axis does not.
            Vector3 right = Vector3.Transform(Vector3.UnitX, facing);
            origin = position;
            unturn = Quaternion.CreateFromAxisAngle(Vector3.UnitY, MathF.Atan2(right.Z, right.X));
        }

        public Vector3 Offset(Vector3 position) => Direction(position - origin);
        public Vector3 Direction(Vector3 direction) => Vector3.Transform(direction, unturn);
        public Quaternion Turn(Quaternion rotation) => unturn * rotation;
    }
}
