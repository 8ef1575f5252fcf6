// Takes an OTLP/JSON request through OpenTelemetry's protobuf definitions and back. Whatever they
// do not define is lost on the way, so a right request comes out as it went in.
import { readFileSync } from "node:fs";
import root from "@opentelemetry/otlp-transformer/build/src/generated/root.js";

const Request = root.opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest;
const wire = Request.encode(Request.fromObject(JSON.parse(readFileSync(0, "utf8")))).finish();
console.log(JSON.stringify(Request.toObject(Request.decode(wire), { longs: String })));
