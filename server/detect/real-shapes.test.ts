// Invented readings in the shapes that loggers, gateways and exports write.
import { expect, test } from 'vitest';
import { SOURCES } from './sources.rig.ts';

const [file] = SOURCES;
const ROWS = [0, 1, 2, 3];
const ms = (n) => Date.UTC(2024, 2, 14, 9, n);
const iso = (n) => new Date(ms(n)).toJSON();
const local = (n) => iso(n).slice(0, 19).replace('T', ' ');
const load = (n) => [20.5, 35.5, 21.5, 36.5][n];
const unit = (n) => `u${n % 2}`;
const json = (make) => ROWS.map((n) => JSON.stringify(make(n)));

/** `asks` are the questions in turn, each with the choice that answers it. */
const SHAPES = {
  TOA5: {
    lines: [
      '"TOA5","Hill","CR300","77","CR300.Std.10","CPU:met.CR300","12","Minute"',
      '"TIMESTAMP","RECORD","BattV","AirTC_Avg"',
      '"TS","RN","Volts","Deg C"',
      '"","","Smp","Avg"',
      ...ROWS.map((n) => `"${local(n)}",${n},12.5,${load(n)}`),
    ],
    asks: [{ read: { value: 'AirTC_Avg' }, example: '20.5' }],
    key: () => '',
  },
  HOBO: {
    lines: [
      '"Plot Title: Pond"',
      '"#","Date Time, GMT-07:00","Temp, °C (LGR S/N: 11, SEN S/N: 11)","Coupler Attached (LGR S/N: 11)"',
      ...ROWS.map((n) => `${n + 1},03/14/2024 02:0${n}:00 AM,${load(n)},${n ? '' : 'Logged'}`),
    ],
    key: () => '',
  },
  'The Things Stack': {
    lines: json((n) => ({
      end_device_ids: { device_id: unit(n), application_ids: { application_id: 'farm' } },
      received_at: iso(n),
      uplink_message: {
        f_cnt: n,
        decoded_payload: { temperature: load(n), humidity: 50 },
        rx_metadata: [{ gateway_ids: { gateway_id: 'g' }, rssi: -40 }],
        settings: { timestamp: 2_000_000_000 + n },
      },
    })),
  },
  ChirpStack: {
    lines: json((n) => ({
      deduplicationId: `d-${n}`,
      time: iso(n),
      deviceInfo: { tenantName: 'Farm', deviceName: unit(n), devEui: `eui${n % 2}` },
      fCnt: n,
      object: { temperature: load(n) },
    })),
  },
  "InfluxDB's annotated CSV": {
    lines: [
      '#group,false,false,true,false,false,true,true',
      '#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,double,string,string',
      '#default,_result,,,,,,',
      ',result,table,_start,_time,_value,_field,host',
      ...ROWS.map((n) => `,,${n % 2},${iso(-60)},${iso(n)},${load(n)},load,${unit(n)}`),
    ],
  },
  "Telegraf's JSON": {
    lines: json((n) => ({
      fields: { used_percent: load(n) },
      name: 'disk',
      tags: { device: 'vda', host: unit(n) },
      timestamp: ms(n) / 1000,
    })),
    asks: [{ read: { key: ['tags.device', 'tags.host'] }, example: 'vda/u0' }],
    key: (n) => `vda/${unit(n)}`,
  },
  "Home Assistant's events": {
    lines: json((n) => ({
      data: {
        entity_id: unit(n),
        old_state: { state: '1', last_changed: iso(n - 2) },
        new_state: { state: `${load(n)}`, last_changed: iso(n) },
      },
    })),
    asks: [{ read: { value: 'data.new_state.state' } }],
  },
  "Home Assistant's history": {
    lines: [
      'entity_id,state,last_changed,current_temperature,temperature',
      ...ROWS.map((n) => `${unit(n)},heat,${iso(n)},${load(n)},19`),
    ],
    asks: [{ read: { value: 'current_temperature' } }],
  },
  rtl_433: {
    lines: json((n) => ({ time: local(n), model: 'TH', id: 9, channel: n % 2, temperature_C: load(n), humidity: 40 })),
    asks: [{ read: { key: ['id', 'channel'] } }],
    key: (n) => `9/${n % 2}`,
  },
  SiteWise: {
    lines: json((n) => ({
      payload: {
        assetId: 'kiln',
        propertyId: unit(n),
        values: [{ timestamp: { timeInSeconds: ms(n) / 1000 }, quality: 'GOOD', value: { doubleValue: load(n) } }],
      },
    })),
    asks: [{ read: { key: ['payload.assetId', 'payload.propertyId'] } }],
    key: (n) => `kiln/${unit(n)}`,
  },
  'Azure IoT Hub': {
    lines: json((n) => ({
      EnqueuedTimeUtc: iso(n),
      SystemProperties: { connectionDeviceId: unit(n) },
      Body: JSON.stringify({ temperature: load(n), humidity: 40 }),
    })),
  },
  'OPC Publisher': {
    lines: json((n) => ({
      NodeId: 'i=7',
      ApplicationUri: unit(n),
      Value: { Value: load(n), SourceTimestamp: iso(n) },
    })),
    asks: [{ read: { key: ['NodeId', 'ApplicationUri'] } }],
    key: (n) => `i=7/${unit(n)}`,
  },
  Binance: {
    lines: json((n) => ({ e: 'ticker', E: ms(n), s: unit(n), c: `${load(n)}`, v: '900' })),
    asks: [{ read: { value: 'c' } }, { read: { key: 's' } }],
  },
  Shelly: {
    lines: json((n) => ({ src: unit(n), params: { ts: ms(n) / 1000, 'switch:0': { id: 0, apower: load(n) } } })),
    asks: [{ read: { key: ['params.switch:0.id', 'src'] } }],
    key: (n) => `0/${unit(n)}`,
  },
  DWD: {
    lines: ['STATIONS_ID;MESS_DATUM;QN;TT_10;eor', ...ROWS.map((n) => `    7;20240314090${n};  3;  ${load(n)};eor`)],
    asks: [{ read: { value: 'TT_10' } }],
    key: () => '7',
  },
};

test.each(Object.keys(SHAPES))('%s', async (name) => {
  const { lines, asks = [], key = unit } = SHAPES[name];
  const given = {};
  for (const choice of asks) {
    const { questions } = await file.proposeFor(lines, given);
    expect(questions[0].choices).toContainEqual(expect.objectContaining(choice));
    Object.assign(given, choice.read);
  }
  expect((await file.proposeFor(lines, given)).questions).toEqual([]);
  const readings = (await file.read(lines, given)).rows.filter(({ outcome }) => typeof outcome === 'number');
  expect(readings).toMatchObject(ROWS.map((n) => ({ key: key(n), time: iso(n), outcome: load(n) })));
});
