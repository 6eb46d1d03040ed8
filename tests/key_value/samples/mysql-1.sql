-- What release 0.1.1 wrote, in format 1. Every later release must read it, so never edit this file.
CREATE TABLE `snowmint_identity` (
  `id` tinyint(4) NOT NULL,
  `last_loss` bigint(20) NOT NULL,
  `identity` varbinary(2000) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `snowmint_identity` VALUES (1,0,'1,orders-1,31306,/tmp/samples/data/,4aeffdeb707fe5ac');
CREATE TABLE `snowmint_records` (
  `name` varbinary(255) NOT NULL,
  `value` varbinary(4000) NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `snowmint_records` VALUES ('#incarnation','4aeffdeb707fe5ac');
INSERT INTO `snowmint_records` VALUES ('namespaces/-4frders','format=1 serial=1 writer=590c28a9a3374f0a drops=0 layout=time=41,node=10,sequence=12,tick=1ms,epoch=2026-01-01T00:00:00Z history=0000000000000000000 0 30000 1798354230477 1,orders-1,31306,/tmp/samples/data/,4aeffdeb707fe5ac');
INSERT INTO `snowmint_records` VALUES ('nodes/-4frders/0','format=1 serial=2 writer=590c28a9a3374f0a void=0 floor=1767225600000 mark=1798354230488 owner=none');
INSERT INTO `snowmint_records` VALUES ('nodes/-4frders/1','format=1 serial=1 writer=0346b691929930d6 void=0 floor=1767225600000 mark=1798354260517 owner=0346b691929930d6 expiry=1798354260520 holder=31731@orders-1');
