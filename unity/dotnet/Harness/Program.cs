// Lets the Python tests call the core. Each line in is ["Class.Method", arguments...]; each line out is the result.
using System.Text.Json;
using System.Text.Json.Serialization;

var json = new JsonSerializerOptions { IncludeFields = true, Converters = { new JsonStringEnumConverter() } };
while (Console.ReadLine() is string line)
{
    var call = JsonSerializer.Deserialize<JsonElement[]>(line);
    var name = call[0].GetString().Split('.');
    var method = Type.GetType(name[0], true).GetMethod(name[1]);
    var arguments = method.GetParameters().Select((p, i) => call[i + 1].Deserialize(p.ParameterType, json));
    Console.WriteLine(JsonSerializer.Serialize(method.Invoke(null, arguments.ToArray()), json));
}
