using System;

namespace Steadyhand
{
    /// <summary>While <see cref="Grip"/> is held, Less means Record and More means Recentre.</summary>
    [Flags]
    public enum Buttons { None = 0, Less = 1, More = 2, Record = 4, Recentre = 8, Grip = 16 }

    public static class ButtonFlags
    {
        public static Buttons If(this Buttons button, bool held) => held ? button : Buttons.None;

        /// <summary>Enum.HasFlag boxes its argument under Mono.</summary>
        public static bool Has(this Buttons buttons, Buttons button) => (buttons & button) != 0;
    }
}
