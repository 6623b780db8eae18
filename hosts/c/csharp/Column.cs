namespace Teem
{
    /// <summary>A value of the type <typeparamref name="T"/> that every character has.</summary>
    public readonly struct Column<T> where T : unmanaged
    {
        /// <summary>Its number, as a state's tests and additions take it.</summary>
        public uint Number { get; }

        internal Column(uint number) => Number = number;

        /// <summary>The built-in column of that name. Its values must have the size of a <typeparamref name="T"/>.</summary>
        public static implicit operator Column<T>(TeemColumn column) => new Column<T>((uint)column);
    }

    /// <summary>The built-in columns, with their types. <see cref="TeemColumn"/> says what each is.</summary>
    public static class Columns
    {
#pragma warning disable CS1591
        public static readonly Column<TeemHandle> Handle = TeemColumn.Handle;
        public static readonly Column<TeemKind> Kind = TeemColumn.Kind;
        public static readonly Column<ulong> UserId = TeemColumn.UserId;
        public static readonly Column<TeemVec3> Position = TeemColumn.Position;
        public static readonly Column<TeemVec3> Velocity = TeemColumn.Velocity;
        public static readonly Column<float> Heading = TeemColumn.Heading;
        public static readonly Column<float> Yaw = TeemColumn.Yaw;
        public static readonly Column<float> Radius = TeemColumn.Radius;
        public static readonly Column<float> Scale = TeemColumn.Scale;
        public static readonly Column<float> Speed = TeemColumn.Speed;
        public static readonly Column<float> Priority = TeemColumn.Priority;
        public static readonly Column<TeemGoal> Goal = TeemColumn.Goal;
        public static readonly Column<uint> State = TeemColumn.State;
        public static readonly Column<uint> Action = TeemColumn.Action;
        public static readonly Column<float> Phase = TeemColumn.Phase;
        public static readonly Column<uint> Groups = TeemColumn.Groups;
        public static readonly Column<uint> Enemies = TeemColumn.Enemies;
        public static readonly Column<uint> Capabilities = TeemColumn.Capabilities;
        public static readonly Column<ushort> Inputs = TeemColumn.Inputs;
#pragma warning restore CS1591
    }
}
