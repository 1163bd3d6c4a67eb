using System;
using System.Numerics;

namespace Steadyhand
{
    public enum Hand { Either, Left, Right }

    /// <summary>Turns two controllers and a keyboard or gamepad into steering and button presses.</summary>
    public sealed class ControlMap
    {
        public const float DefaultDeadZone = 0.15f, DefaultTilt = 30f, DefaultReach = 0.25f;
        const float FaintestPulse = 0.2f;

        public Hand Hand;
        public float DeadZone = DefaultDeadZone, FullTiltDegrees = DefaultTilt, FullReachMetres = DefaultReach;

        Centre centre;
        Vector3 upInHand;
        bool centred, everTracked;
        Buttons heldLeft, heldRight, heldDesk;

        public Steering Steering { get; private set; }

        /// <summary>The buttons that went down in the last update, on any device.</summary>
        public Buttons Pressed { get; private set; }

        /// <summary>With <see cref="Hand.Either"/>, the hand that last used its stick or trigger.</summary>
        public Hand Active { get; private set; } = Hand.Right;

        /// <summary>The steering hand was tracked, and is not now.</summary>
        public bool Lost { get; private set; }

        /// <summary>Vibration, 0 to 1, for a <see cref="Pilot.Change"/>. Any change can be felt.</summary>
        public static float Pulse(float change) =>
            change > 0f ? FaintestPulse + (1f - FaintestPulse) * MathF.Min(1f, change) : 0f;

        /// <summary>The hand's next tracked pose becomes no tilt and no reach.</summary>
        public void Recentre() => centred = false;

        public void Update(in Reading head, in Reading left, in Reading right, in Reading desk)
        {
            Pressed = Presses(left, ref heldLeft) | Presses(right, ref heldRight) | Presses(desk, ref heldDesk);
            Hand chosen = Choose(left, right);
            if (chosen != Active || Pressed.Has(Buttons.Recentre)) Recentre();
            Active = chosen;

            Reading hand = Active == Hand.Left ? left : right;
            everTracked |= hand.Tracked;
            Lost = everTracked && !hand.Tracked;
            Steering steering = hand.Tracked ? Pose(head, hand) : default;
            steering.Stick = Longer(Stick(hand), Stick(desk));
            steering.SecondStick = Longer(Stick(Active == Hand.Left ? right : left), Live(desk.SecondStick));
            steering.Trigger = MathF.Max(Trigger(hand), Trigger(desk));
            Steering = steering;
        }

        Hand Choose(in Reading left, in Reading right)
        {
            if (Hand != Hand.Either) return Hand;
            if (InUse(left) == InUse(right)) return Active;
            return InUse(left) ? Hand.Left : Hand.Right;
        }

        /// <summary>Right and forward are where the head faced at recentring, however the controller is held.</summary>
        Steering Pose(in Reading head, in Reading hand)
        {
            if (!centred)
            {
                centre = new Centre(hand.Position, head.Tracked ? head.Rotation : hand.Rotation);
                upInHand = Vector3.Transform(Vector3.UnitY, Quaternion.Inverse(hand.Rotation));
                centred = true;
            }
            Vector3 up = centre.Direction(Vector3.Transform(upInHand, hand.Rotation));
            Vector3 offset = centre.Offset(hand.Position), reach = offset / FullReachMetres;
            return new Steering
            {
                Tilt = Live(new Vector2(up.X, up.Z) / MathF.Sin(FullTiltDegrees * MathF.PI / 180f)),
                Reach = new Vector3(Live(reach.X), Live(reach.Y), Live(reach.Z)),
                HandTracked = true,
                HandOffset = offset,
                HandUp = up,
            };
        }

        /// <summary>Buttons count without tracking too, so that a recording can always be stopped.</summary>
        static Buttons Presses(in Reading device, ref Buttons held)
        {
            Buttons down = device.Buttons & ~held & ~Buttons.Grip;
            held = device.Buttons;
            if (!held.Has(Buttons.Grip)) return down;
            return Buttons.Record.If(down.Has(Buttons.Less)) | Buttons.Recentre.If(down.Has(Buttons.More));
        }

        static Vector2 Longer(Vector2 a, Vector2 b) => a.LengthSquared() > b.LengthSquared() ? a : b;

        bool InUse(in Reading device) => Trigger(device) > 0f || Stick(device) != Vector2.Zero;
        Vector2 Stick(in Reading device) => device.Tracked ? Live(device.Stick) : Vector2.Zero;
        float Trigger(in Reading device) => device.Tracked ? Live(device.Trigger) : 0f;

        /// <summary>Zero inside the dead zone, then rising without a jump to 1 at full travel.</summary>
        float Live(float value) =>
            MathF.Abs(value) > DeadZone
                ? MathF.Sign(value) * MathF.Min(1f, (MathF.Abs(value) - DeadZone) / (1f - DeadZone))
                : 0f;

        Vector2 Live(Vector2 value)
        {
            float length = value.Length();
            return length > DeadZone ? value * (Live(length) / length) : Vector2.Zero;
        }
    }
}
