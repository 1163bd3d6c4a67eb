using Unity.MLAgents.Sensors;

namespace Steadyhand
{
    /// <summary>A <see cref="Pilot"/>, as ML-Agents sees it.</summary>
    sealed class PilotSensor : ISensor
    {
        readonly PilotInput owner;
        readonly Pilot pilot;
        readonly ObservationSpec spec;

        public PilotSensor(PilotInput owner, Pilot pilot)
        {
            this.owner = owner;
            this.pilot = pilot;
            spec = ObservationSpec.Vector(pilot.SensorSize);
        }

        public string GetName() => Pilot.SensorName;
        public ObservationSpec GetObservationSpec() => spec;
        public CompressionSpec GetCompressionSpec() => CompressionSpec.Default();
        public byte[] GetCompressedObservation() => null;
        public void Update() => owner.Observe();
        public void Reset() => owner.EndEpisode();

        public int Write(ObservationWriter writer)
        {
            writer.AddList(pilot.Read());
            return pilot.SensorSize;
        }
    }
}
